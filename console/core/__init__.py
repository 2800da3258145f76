"""What every layer uses: errors, spatial types, kernels, setting fields, processes and folders."""
