"""How released forms and stores name their rows. Users keep such files, so nothing here may change."""
