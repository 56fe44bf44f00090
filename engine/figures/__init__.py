"""Figures in an exercise's own notation: laid out here, and written as SVG or TikZ."""
