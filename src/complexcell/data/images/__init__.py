"""Images: their files and directories, their grey levels, and MNIST."""
