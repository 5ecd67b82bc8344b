"""Teaching: the assignments' material, an nbgrader course, and the class as the subject."""
