"""Tasks that the teacher writes. Their code runs only in the sandbox. See docs/teacher-tasks.md."""
