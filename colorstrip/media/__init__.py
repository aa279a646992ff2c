"""Reading and writing video, sound and pictures: the only package that imports av or Pillow."""
