"""The client of cua-computer-server, which Lume, Docker, Windows Sandbox and hosted VMs run."""
