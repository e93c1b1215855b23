"""The paper: the manners that find a backbone, the fusions that use it, and the encoder that they aid."""
