"""Values and pure geometry: pictures, boxes, views, entities and regions."""
