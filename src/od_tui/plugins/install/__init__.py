"""Install, upgrade and uninstall plugins, and keep the marketplaces that name them."""
