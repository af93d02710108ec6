"""Every sentence of an explanation, as a template in English."""
