//! Sqlx runs each statement on a thread of its own.

use std::future::Future;

use sqlx::{Connection, QueryBuilder, SqliteConnection as Db};

pub async fn open() -> Db {
    let mut db = Db::connect("sqlite::memory:").await.unwrap();
    sqlx::query("CREATE TABLE jobs (id INTEGER PRIMARY KEY, state)").execute(&mut db).await.unwrap();
    db
}

pub async fn push(db: &mut Db, id: i64) {
    sqlx::query("INSERT INTO jobs VALUES ($1, 'new')").bind(id).execute(db).await.unwrap();
}

pub async fn push_and_undo(db: &mut Db) {
    let mut transaction = db.begin().await.unwrap();
    sqlx::query("INSERT INTO jobs VALUES (9, 'new')").execute(&mut *transaction).await.unwrap();
    transaction.rollback().await.unwrap();
}

pub async fn take(db: &mut Db, id: i64) { //= push
    let update = sqlx::query("UPDATE jobs SET state = 'taken' WHERE id = ? RETURNING id");
    update.bind(id).fetch_one(db).await.unwrap();
}

pub async fn in_state(db: &mut Db, state: &str) -> usize { //= push
    let mut query = QueryBuilder::new("SELECT id FROM jobs WHERE state = ");
    query.push_bind(state).build().fetch_all(db).await.unwrap().len()
}

pub fn later(db: &mut Db) -> impl Future<Output = sqlx::Result<i64>> + '_ { //= take
    sqlx::query_scalar("SELECT count(*) FROM jobs WHERE state <> 'new'").fetch_one(db)
}

pub async fn fill(db: &mut Db) {
    push(db, 1).await;
    push(db, 2).await;
}

#[test]
fn jobs() {
    futures_executor::block_on(async {
        let db = &mut open().await;
        fill(db).await;
        push_and_undo(db).await;
        take(db, 1).await;
        assert_eq!((in_state(db, "new").await, later(db).await.unwrap()), (1, 1));
    });
}
