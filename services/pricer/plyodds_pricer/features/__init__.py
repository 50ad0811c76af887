"""The models' inputs. No I/O."""
