"""An asyncio client for RFB, the protocol of VNC (RFC 6143)."""
