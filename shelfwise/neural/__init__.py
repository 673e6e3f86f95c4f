"""What every Keras network shares: devices, training, export and inference."""
