"""The system of Alves et al., "Optimizing Parking Space Classification" (2024), for comparison."""
