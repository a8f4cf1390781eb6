"""Agreement with raters, ensembles, and the tables and plots of runs."""
