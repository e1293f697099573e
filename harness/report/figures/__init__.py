"""The figures of a report. Only `catalog` can be imported without Matplotlib."""
