"""The routes, a module for each subject. Each translates between HTTP and the backend, and nothing more."""
