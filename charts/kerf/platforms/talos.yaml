# Talos Linux. See docs/getting-started/platforms/talos.md.
admission:
  # Make this class first. Its runtime knows where Talos keeps the driver, in the releases where CDI's tools do not.
  runtimeClassName: nvidia
