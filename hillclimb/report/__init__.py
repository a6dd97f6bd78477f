"""Terminal, Markdown and HTML views, as pure functions of a search's state."""
