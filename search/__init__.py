"""Tree search for any Game. It imports no TensorFlow."""
