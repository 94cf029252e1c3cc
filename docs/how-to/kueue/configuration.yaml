# Add this to Kueue's own configuration, beside any transformations that it has already.
resources:
  transformations:
    # Kerf brings a pod's memory up to cards times size, in MiB. This turns that into bytes, so that a quota reads 160Gi.
    - input: kerf.sh/vgpu-memory
      strategy: Replace
      multiplyBy: kerf.sh/vgpu-memory-multiplier
      outputs: {kerf.sh/vgpu-memory: 1Mi}
    # Where a size was written in bytes, Kerf sets the multiplier to 0 and gives the total here.
    - input: kerf.sh/vgpu-memory-total
      strategy: Replace
      outputs: {kerf.sh/vgpu-memory: 1}
    - {input: kerf.sh/vgpu-memory-multiplier, strategy: Replace}
    # A percentage is part of the memory already.
    - {input: kerf.sh/vgpu-memory-percentage, strategy: Replace}
