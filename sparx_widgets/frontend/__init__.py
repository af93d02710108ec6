"""What the browser is sent, and the page that works offline."""
