"""Environment variables that a service must keep, or keep private."""

AWKWARD = '/tmp/我的 "home" 100% $HOME & <more>'
KEPT = {"HF_HUB_CACHE": AWKWARD, "https_proxy": "http://proxy.example:7890", "NO_PROXY": "localhost,.example"}
WITH_PASSWORD = "socks5://lin:pa%40ss@proxy.example:1080"
