"""An answer or a model as text, HTML or SVG."""
