"""The built-in tasks. `SUBJECT/NAME.py` defines the task NAME as `TASK`, unless NAME starts with an underscore."""
