"""Mixed-type programs on a screen's colour planes, after Wilson, Cussat-Blanc, Luga and Miller (2018)."""
