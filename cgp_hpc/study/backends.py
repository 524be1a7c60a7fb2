"""The samplers that can rank. They stand alone so that `--help` need import nothing else."""

BACKENDS = ("gibbs", "cmpbayes")
