// The report of one search.

describePage(pageData.picture.name, dimensions(pageData.picture.size), ...setupWords(pageData.setup));
new Viewer(byId("viewer"), pageData);
