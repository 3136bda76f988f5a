"""lanewise in Jupyter and IPython. Nothing here is loaded unless IPython is."""
