"""Pages as Chromium shows them. The page itself always comes over HTTP first, and is handed to the browser."""
