"""The strategies of Cofala et al. (2020), and the mixed-type programs of Wilson et al. (2018)."""
