// Fit each live page's frame to its content. Opened from a file, a frame is out of reach, and scrolls.
for (const frame of document.querySelectorAll("iframe.live")) {
  const fit = () => {
    const body = frame.contentDocument?.body;
    if (!body) return;
    Object.assign(body.style, { margin: "0", padding: "0", maxWidth: "none" });
    new ResizeObserver(() => {
      frame.style.height = `${body.offsetHeight + 8}px`;
    }).observe(body);
  };
  frame.addEventListener("load", fit);
  fit();
}
