#!/bin/sh
# Writes a screenshot of the page into $HILLCLIMB_OUTPUT for each WIDTH,HEIGHT that it is given.
set -eu

for name in chromium chromium-browser google-chrome; do
  browser=$(command -v "$name") && break
done || { echo "Put chromium or google-chrome on PATH." >&2; exit 1; }

# Chromium's own sandbox cannot start inside hillclimb's, and the home folder is read-only there.
HOME=$(mktemp -d)
for size; do
  "$browser" --headless --no-sandbox --disable-gpu --hide-scrollbars --user-data-dir="$HOME/profile" \
    --window-size="$size" --screenshot="$HILLCLIMB_OUTPUT/width-${size%,*}.png" "file://$PWD/index.html"
done
