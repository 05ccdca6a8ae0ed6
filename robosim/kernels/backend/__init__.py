"""From LLVM's text to code that runs in this process."""
