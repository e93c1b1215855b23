"""The paper: the manners that find a backbone, the fusion that uses it, and the networks made of them."""
