"""Read the files of LabStreamingLayer."""
