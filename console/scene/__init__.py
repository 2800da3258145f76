"""What the tool touches: true scenes, and the sites' models of them."""
