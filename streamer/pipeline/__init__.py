"""From sources to records: the loop over one source, many files on workers, and many cameras on threads."""
