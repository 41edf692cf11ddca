"""Pages, plots and tables made from scores and analyses."""
