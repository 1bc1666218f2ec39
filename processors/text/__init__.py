"""Text parsing that several processors share: number words, reasoning blocks, special tokens and LaTeX boxes."""
