"""The built-in tasks in precalculus."""
