"""The debugger in Jupyter and as a web page. Both run the front-end code in `static`."""
