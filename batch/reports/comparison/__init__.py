"""Sets runs side by side: the seeds of each method, the papers' tables of methods, and paired tests between two."""
