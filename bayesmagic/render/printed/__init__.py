"""A page as LaTeX and as Markdown: the forms from which nbconvert and Quarto make documents."""
