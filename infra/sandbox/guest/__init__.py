"""The code that runs inside the WebAssembly component. The host never imports it."""
