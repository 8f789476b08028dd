"""Learning a program from a teacher: fitting recorded actions, and choosing by return."""
