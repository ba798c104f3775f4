"""The routes, a module for each subject. They check, call a lower layer and answer."""
