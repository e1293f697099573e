"""Studies as portable files: export, import, and the reference study that the package ships."""
