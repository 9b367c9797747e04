// The report of one search.

describePage(pageData.outcome.image, dimensions(pageData.picture.size), ...setupWords(pageData.setup));
new Viewer(byId("viewer"), pageData);
