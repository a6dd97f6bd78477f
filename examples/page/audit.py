"""Prints how many of the basics the page has. The council sits once it has them all."""

import json
import re
from pathlib import Path

BASICS = {
    "a language on <html>": r"<html[^>]+lang=",
    "a title": r"<title>\s*\w",
    "a viewport for phones": r"<meta[^>]+name=.viewport",
    "a heading": r"<h1",
    "the day": r"first\s+Saturday",
    "the hours": r"10:00.+14:00",
    "the link to book": r"mailto:repair@example\.org",
}

page = Path("index.html").read_text("utf-8")
lacks = [name for name, pattern in BASICS.items() if not re.search(pattern, page, re.IGNORECASE | re.DOTALL)]
feedback = f"The page lacks {', '.join(lacks)}." if lacks else ""
print(json.dumps({"score": len(BASICS) - len(lacks), "feedback": feedback}))
