// Runs before Gradio, which takes the language of its own few words from the navigator.
Object.defineProperty(navigator, "language", { value: spanloop.tag });
document.documentElement.lang = spanloop.tag;
