"""Users' files as passages: any file becomes blocks with a role, and the blocks worth asking about become passages."""
